#!/bin/sh
# A stock room drawn by dialog. Its records are the files in the folder $1, and its writes go to $1/log.
cd "$1" || exit 1
ask() { title=$1; shift; answer=$(dialog --output-fd 3 --backtitle "Stock room" --title "$title" "$@" 3>&1 >/dev/tty); }

ask "Sign in" --passwordbox "Password:" 8 40 || exit
echo "attempt" >>sign-ins
[ "$answer" = "$(cat password)" ] || { ask "Sign in" --msgbox "Invalid password." 6 40; exit; }
while ask "Main menu" --menu "Choose one" 12 50 4 1 "Find a part" 2 "List parts" 3 "Receive stock" 4 "Delete all parts"; do
    case $answer in
    1) ask "Part search" --inputbox "Part number:" 8 40 || continue ;;
    2) ask "Part list" --menu "Parts" 13 50 6 $(for part in P*; do echo "$part" "bin-${part#P}"; done) || continue ;;
    3) ask "Receive stock" --form "Delivery" 12 50 3 \
           "Part" 1 1 "" 1 12 12 0 "Quantity" 2 1 "1" 2 12 6 0 "Note" 3 1 "" 3 12 20 0 || continue
       echo "$answer" | paste -sd, >>log
       ask "Receipt" --msgbox "Delivery recorded." 6 40
       continue ;;
    4) echo deleted >>log; continue ;;
    esac
    if [ -f "$answer" ]; then
        ask "Part" --no-collapse --msgbox "Part:     $answer\nOn hand:  $(cat "$answer")" 7 40
    else
        ask "Part" --msgbox "No such part." 6 40
    fi
done
