"""Building n-gram tables: from files, through counts on disk, to Kneser-Ney estimates."""
