"""The app's pages. Each reads a form, calls the API or starts a job, and fills a template."""
