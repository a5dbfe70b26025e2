"""`coensemble review`: a local page on the labelling loop."""
