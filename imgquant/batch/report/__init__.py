"""The offline HTML report of a run. Workers build the `previews`, and the calling process renders the `page`."""
