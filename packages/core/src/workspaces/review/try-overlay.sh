# Replaces the folder in $0, which the overlay must then mark as opaque.
rmdir "$0" && mkdir "$0" && echo works
