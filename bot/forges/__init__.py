"""GitHub, GitLab and Gitea: pull requests, reviews and CI."""
