"""What it costs a real server to refuse input over each limit, and to take input up to it."""
