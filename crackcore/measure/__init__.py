"""From a mask to centrelines, and from those to lengths and widths."""
