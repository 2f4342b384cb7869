"""A `Result` as one self-contained page. Each module feeds one part of `templates/report/`."""
