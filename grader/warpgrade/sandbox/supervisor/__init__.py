"""The trusted parent process of every job, which confines it, monitors it and cleans up."""
