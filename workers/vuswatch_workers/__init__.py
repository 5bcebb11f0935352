"""The jobs, and the two ways to run them: in the command, or on Celery."""
