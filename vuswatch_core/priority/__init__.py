"""The prioritization table: its row, its queries, re-ranking, and all that is known of one variant."""
