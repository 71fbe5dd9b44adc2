"""What lets an inspector tie an appendix to its data, plan and code."""
