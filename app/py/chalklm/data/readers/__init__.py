"""One module a format. Each has `read(content, source, options, dataset)`, a job that adds to the dataset."""
