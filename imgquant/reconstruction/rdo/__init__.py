"""Rate-distortion optimization: the indices with the least distortion plus lambda times bits."""
