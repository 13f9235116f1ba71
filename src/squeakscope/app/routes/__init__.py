"""The HTTP interface of the app's pages. Each route reads a request, calls the library and answers."""
