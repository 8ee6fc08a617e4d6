"""From the regions of a mask to tracked targets, cover and counts."""
