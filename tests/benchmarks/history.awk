# Makes a history of a result file: awk -v folder=FOLDER -v runs=N -f history.awk FILE
# The first row steps up by 10% half way. The second drifts by 1% a commit over the last 50.
function scaled(line, key, factor,    start) {
    if (!match(line, "\"" key "[0-9.e+-]+")) return line
    start = RSTART + length(key) + 1
    return substr(line, 1, start - 1) sprintf(key ~ /seconds/ ? "%.9g" : "%.0f", factor * substr(line, start, RSTART + RLENGTH - start)) substr(line, RSTART + RLENGTH)
}
/^ "subject": \{/, /^ \},?$/ { next }
!/^ "subject": null/ { lines[++count] = $0 }
END {
    for (run = 1; run <= runs; run++) {
        file = folder "/" run ".json"
        row = 0
        for (i = 1; i <= count; i++) {
            line = lines[i]
            if (line ~ /^\{"workload"/ && ++row <= 2) {
                factor = row == 1 ? (run > runs / 2 ? 1.1 : 1) : (run > runs - 50 ? 1.01 ^ (run - runs + 50) : 1)
                line = scaled(scaled(line, "seconds\": ", factor), "warp_instructions\": ", factor)
            }
            print line >file
            if (line == "\"run\": {") printf " \"subject\": {\"commit\": \"%07d\", \"committed\": \"2020-01-01T00:00:00Z\", \"depth\": %d},\n", run, run >file
        }
        close(file)
    }
}
