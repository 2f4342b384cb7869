"""The models, rules and background jobs that the API, the pages and LTI share."""
