# Fetching pages and searching the web.
tools:
  allow: [WebFetch, WebSearch]
