// SPDX-License-Identifier: GPL-2.0
/*
 * One rank of a load of Open MPI. In each round the ranks share 100,000 instructions of
 * arithmetic, and add up a number from each.
 */
#include "meter.h"
#include "util.h"

#define LIBRARY		"libmpi.so.40"
#define SYMBOL(name)	library_function(LIBRARY, name)

int main(void)
{
	int (*init)(int *argc, char ***argv) = SYMBOL("MPI_Init");
	int (*get_rank)(void *comm, int *rank) = SYMBOL("MPI_Comm_rank");
	int (*get_size)(void *comm, int *size) = SYMBOL("MPI_Comm_size");
	int (*allreduce)(const void *in, void *out, int count, void *type, void *op,
			 void *comm) = SYMBOL("MPI_Allreduce");
	/* What MPI_COMM_WORLD, MPI_INT and MPI_SUM stand for in mpi.h */
	void *world = SYMBOL("ompi_mpi_comm_world");
	void *type = SYMBOL("ompi_mpi_int"), *sum = SYMBOL("ompi_mpi_op_sum");
	int rank, size, total, one = 1;

	if (init(NULL, NULL) || get_rank(world, &rank) || get_size(world, &size))
		errx(1, "MPI does not start");

	for (;;) {
		work(100000 / size);
		if (allreduce(&one, &total, 1, type, sum, world) || total != size)
			errx(1, "the ranks do not add up to %d", size);
		if (!rank)
			meter_count();
	}
}
