"""From records to statistics, Markdown and figures. Nothing here trains or needs a plugin."""
