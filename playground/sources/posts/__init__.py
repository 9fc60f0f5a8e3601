"""Issues, threads and mails, pasted whole: the snippets and logs in them, and where they ran."""

from playground.sources.posts.post import Post, read_post
from playground.sources.posts.running import run_post, subject_of

__all__ = ["Post", "read_post", "run_post", "subject_of"]
