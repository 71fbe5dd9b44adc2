"""How numbers and names are printed, the same in figures as in text."""
