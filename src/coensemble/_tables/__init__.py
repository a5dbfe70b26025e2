"""From a file to features: readers and writers, column kinds, labels and encoders."""
