#include "tests/validation/readings.h"

#include "stats/summary.h"

#include <glib.h>
#include <string.h>

static double factor_off(double ratio) {
    return fmax(ratio, 1 / ratio);
}

agreement readings_agreement(const readings *all, const char *card, bool with_known) {
    g_autofree double *ranges = g_new(double, all->count + 1);
    agreement found = {0};
    for (const reading *own = all->items; own < all->items + all->count; own++) {
        if ((with_known || !own->known) && (card == NULL || strcmp(card, own->card) == 0)) {
            const wm_forecast forecast = wm_forecast_of(&own->predicted);
            found.mean_error += fabs(own->predicted.seconds / own->seconds - 1);
            found.worst = fmax(found.worst, factor_off(own->predicted.seconds / own->seconds));
            found.in_range += own->seconds >= forecast.low && own->seconds <= forecast.high;
            ranges[found.count++] = forecast.high / own->predicted.seconds;
        }
    }
    found.mean_error /= (double)found.count;
    found.in_range /= (double)found.count;
    found.median_range = wm_median_interval(ranges, found.count).value;
    return found;
}

double readings_worst_step(const readings *ladder) {
    double worst = 1;
    for (const reading *own = ladder->items + 1; own < ladder->items + ladder->count; own++) {
        worst = fmax(worst, factor_off(own->predicted.seconds / own[-1].predicted.seconds /
                                       (own->seconds / own[-1].seconds)));
    }
    return worst;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void readings_print_doubts(const readings *all) {
    g_autofree double *factors = g_new(double, all->count + 1);
    puts("The factor that holds nine times in ten, by bound:");
    for (wm_bound bound = 0; bound < WM_BOUND_COUNT; bound++) {
        size_t count = 0;
        for (const reading *own = all->items; own < all->items + all->count; own++) {
            if (wm_forecast_of(&own->predicted).bound == bound && own->predicted.unsure == 0) {
                factors[count++] = factor_off(own->predicted.seconds / own->seconds);
            }
        }
        qsort(factors, count, sizeof *factors, by_value);
        if (count > 0) {
            printf("  %-9s %4.2f of %zu rows\n", wm_bound_names[bound], factors[count * 9 / 10],
                   count);
        }
    }
}

void readings_write(FILE *details, const readings *all) {
    for (const reading *own = all->items; own < all->items + all->count; own++) {
        fprintf(details, "%s,%s,%s,%.4g,%.4g", own->name, own->card,
                wm_bound_names[wm_forecast_of(&own->predicted).bound], own->seconds * 1e3,
                own->predicted.seconds * 1e3);
        for (size_t i = 0; i < WM_BOUND_COUNT; i++) {
            fprintf(details, ",%.3g", own->predicted.limits[i] * 1e3);
        }
        fprintf(details, ",%s\n", own->predicted.unmodelled.names[0]);
    }
}
