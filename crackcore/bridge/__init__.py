"""The bridge as its owner describes it."""
