"""Seeded simulations of bias, coverage and type I error: python -m benchmarks.calibration"""
