# Prints its pid, so that sbx can read the overlay through /proc, and keeps it mounted until standard input ends.
echo $$
read -r _
