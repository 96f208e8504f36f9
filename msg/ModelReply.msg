# What came of a request.

Meta meta              # run, sender and number
float64 t              # of the request, seconds from the start of the run
string role            # one of ModelRequest's ROLE_*
uint64 number          # of the request
string backend         # which answered
Answer answer          # on an error, only the tokens that were billed
string error           # empty on success
float64 latency_s      # of the call, seconds
float64 retry_after_s  # the least wait that the provider asked for, seconds
float64 received_t     # when it came, seconds from the start of the run
