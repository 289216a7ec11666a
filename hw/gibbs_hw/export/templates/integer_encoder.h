/* The same for whole numbers. A model that is known to have learned from other readings has no such function. */
void gibbs_core_encode(const int32_t readings[GIBBS_CORE_MODEL_READINGS], uint8_t codes[GIBBS_CORE_MODEL_FEATURES]);
