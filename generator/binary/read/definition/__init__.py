"""From a structure document to its model. Every mistake is reported, and reading goes on."""
