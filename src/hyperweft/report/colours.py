"""The colours of groups."""

# Okabe and Ito's six, and then each the farthest from all before it in CIELAB, under normal vision
# and three kinds of colour blindness. All are of a lightness that shows on white and on black.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e1c378", "#785a2d"),
    *("#96d2a5", "#8796ff", "#a53c78", "#a5874b", "#695ad2", "#3c694b", "#ff4b78", "#d2a54b"),
    *("#a54b0f", "#d21e5a", "#a587c3", "#a569d2", "#f0a5d2", "#ff78e1", "#69b496", "#78961e"),
)
NO_GROUP = "#9aa3af"
