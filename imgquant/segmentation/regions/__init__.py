"""Connected regions: k-means superpixels, merged by color, texture and edge strength."""
