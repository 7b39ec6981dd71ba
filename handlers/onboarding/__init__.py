"""Getting Landdesk going: init, doctor, and the files that run it as a service."""
