#!/usr/bin/env bash
# The report in Chromium: light and dark, wide and narrow. PICTURES=FOLDER keeps screenshots.
# shellcheck source=tests/acceptance/common.sh
source tests/acceptance/common.sh

"$warpmark" run --filter coalescing/stride --set size=4096 --set stride=1,2,4,8 --device emu:t4,emu:h100,host --out "$work/sweep.json" &>/dev/null
"$warpmark" report results/baseline.json tests/samples/results-1.json "$work/sweep.json" --out "$work/report.html" >/dev/null

# Chromium's windows have a least width, so the page is looked at through a frame.
cat >"$work/probe.html" <<'END'
<body style="margin:0"><iframe src="report.html" style="border:0;height:100vh"></iframe><script>
const frame = document.querySelector('iframe');
frame.style.width = location.hash.slice(1) + 'px';
frame.onload = () => {
  const page = frame.contentDocument, view = frame.contentWindow, charts = [...page.querySelectorAll('svg')];
  const light = colour => colour.match(/\d+/g)[1] > 128 ? 'light' : 'dark';
  const clipped = charts.flatMap(chart => [...chart.querySelectorAll('text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = chart.getBoundingClientRect();
    return inner.left < outer.left - 1 || inner.right > outer.right + 1;
  }));
  document.title = ['paper=' + light(view.getComputedStyle(page.body).backgroundColor),
    'labels=' + light(view.getComputedStyle(page.querySelector('text')).fill),
    'overflow=' + (page.documentElement.scrollWidth > view.innerWidth),
    'charts=' + (charts.length > 50 && charts.every(chart => chart.clientWidth > 250)),
    'clipped=' + clipped.length, 'fetched=' + view.performance.getEntriesByType('resource').length].join(' ');
};
</script>
END

for look in 'light dark 1' 'dark light 0'; do
    read -r paper labels scheme <<<"$look"
    for width in 1280 360; do
        chromium --headless --no-sandbox --disable-gpu --disable-background-networking --allow-file-access-from-files \
            --user-data-dir="$work/profile" --blink-settings=preferredColorScheme="$scheme" --window-size="$width,${HEIGHT:-1600}" \
            ${PICTURES:+--screenshot="$PICTURES/$paper-$width.png"} --dump-dom "file://$work/probe.html#$width" >"$work/dom" 2>/dev/null
        grep -o '<title>.*</title>' "$work/dom" >"$work/found" || fail "Chromium did not load the page"
        contains "$work/found" "paper=$paper labels=$labels overflow=false charts=true clipped=0 fetched=0"
    done
done
