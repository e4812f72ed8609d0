# Reads nvdisasm's listing, and prints each kernel's share of FFMAs that read two registers of one
# bank. A register's bank is its parity. One that the instruction before kept for reuse is not read.
function report() {
    if (products > 0) printf "%s: %.0f%% of %d\n", kernel, 100 * clashes / products, products
    products = clashes = 0
}

/^\.text\./ {
    report()
    kernel = substr($1, 7, length($1) - 7)
}

/;/ {
    count = split($0, operands, ",")
    split("", seen)
    reads[0] = reads[1] = 0
    for (slot = 2; slot <= 4; slot++) {
        register = slot <= count && match(operands[slot], /[ |-]R[0-9]+/) ? \
            substr(operands[slot], RSTART + 2, RLENGTH - 2) : ""
        if (register != "" && register != kept[slot] && !seen[register]++) reads[register % 2]++
        kept[slot] = operands[slot] ~ /reuse/ ? register : ""
    }
    if (/ FFMA/) {
        products++
        clashes += reads[0] > 1 || reads[1] > 1
    }
}

END { report() }
