"""What an output folder holds beside the analyses' folders and the run log."""

OVERVIEW = ("overview.html", "overview.pdf")
SUPERSEDED = "_superseded"
