"""The trusted parent of a job in every sandbox: it confines it, watches it and clears up."""
