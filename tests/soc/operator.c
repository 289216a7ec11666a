/* The rest of the board for docs/examples/machine_states.c: measurements come from standard input. */

#include <inttypes.h>
#include <stdio.h>

enum { FEATURES = 40, STATES = 6, SWITCHED_OFF = -3 };

void board_power_on(void);
int firmware(void);

int board_measure(int32_t readings[FEATURES])
{
    int selected;
    if (scanf("%d", &selected) != 1)
        return SWITCHED_OFF;
    for (int feature = 0; feature < FEATURES; feature++)
        if (scanf("%" SCNd32, &readings[feature]) != 1)
            return SWITCHED_OFF;
    return selected;
}

void board_show(uint32_t state, const int32_t scores[STATES])
{
    for (int each = 0; each < STATES; each++)
        printf("%" PRId32 " ", scores[each]);
    printf("%" PRIu32 "\n", state);
}

int main(void)
{
    board_power_on();
    return firmware();
}
