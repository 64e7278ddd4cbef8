"""What a job's own photos say, labelled or not, on top of what the texts say."""
