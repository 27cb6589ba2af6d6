"""k-means on weighted samples of any dimension, independent of images."""
