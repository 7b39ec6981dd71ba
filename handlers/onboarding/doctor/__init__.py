"""landdesk doctor: tries each part, and says how to mend it."""
