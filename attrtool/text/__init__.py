"""From articles to numbers: tokens, tf-idf, sentence embeddings and topics."""
