"""From class names to articles: folders, MediaWiki and dumps."""
