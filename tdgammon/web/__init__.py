"""The app in the browser: a thin adapter over the table and the coach. Its page lies in static/."""
