"""The workbench: pages and a JSON API over one collection. Thin: parse, call the API, show."""
