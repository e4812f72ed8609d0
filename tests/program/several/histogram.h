#define BINS 16

#ifdef __cplusplus
extern "C" {
#endif
void make_data(unsigned char *data, int size, unsigned *counts);
void count_on_device(const unsigned char *data, int size, unsigned *counts);
#ifdef __cplusplus
}
#endif
