"""k-means on the rows of a CSV file.

`reader.read_table` parses the file, `clustering.cluster_table` clusters its rows, and `writer.write_labeled_csv`
writes them with their labels.
"""
