# The server has each at /assets/NAME, and index.html at /.
web_files = files('index.html')
