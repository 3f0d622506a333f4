"""Accesses that reach other memory than they name. test_schedule_hidden.py runs these."""

OVERRUNS = r"""
== memset
-- step
memset(&g.x, 0, sizeof g);
a[1] += g.z++;
== memcpy of a length that is not known
-- step
memcpy(&g.x, b + 1, (steps - 1) * sizeof(double));
a[1] += g.z;
== memcpy from members
-- step
g.z = b[1];
memcpy(a + 1, &g.x, 3 * sizeof(double));
== fread
-- setup
FILE* file = tmpfile();
fwrite(c, sizeof *c, N, file), rewind(file);
-- step
if (fread(rows.u, sizeof(double), 16, file) != 16) abort();
a[1] += rows.v[1];
== count of a message
-- step
MPI_Allreduce(b + 1, &g.x, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_SELF);
a[1] += g.z;
== derived datatype
-- setup
MPI_Datatype strided;
MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &strided), MPI_Type_commit(&strided);
-- step
MPI_Sendrecv(b + 1, 2, MPI_DOUBLE, 0, 0, &g.x, 1, strided, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
a[1] += g.z;
== receive that a wait completes
-- setup
MPI_Request in;
MPI_Status status;
MPI_Recv_init(&g.x, 3, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &in);
-- step
MPI_Start(&in), MPI_Send(b + 1, 3, MPI_DOUBLE, 0, 0, MPI_COMM_SELF), MPI_Wait(&in, &status);
a[1] += g.z;
== array parameter of a library
-- setup
struct { int x, y; } grid = {0};
-- step
grid.x = 0, MPI_Dims_create(2 * step, 1, &grid.x), MPI_Dims_create(2 * step, 2, &grid.x);
a[1] += grid.y;
== index from a scalar
-- step
(&g.x)[step % 3] = b[1];
a[1] += g.z;
== index past an array, to a bound that is not known
-- step
for (int i = 0; i < 4 * steps; ++i) ((double*)rows.u)[i] += b[1];
a[1] += rows.v[1];
== walk past an array
-- step
for (double* x = rows.u; x != rows.v + 8;) *x++ += b[1];
a[1] += rows.v[1];
== index out of a nested struct
-- file
static struct { Knobs inner; double after; } outer;
-- step
(&outer.inner.x)[3] = b[1];
a[1] += outer.after;
== struct of the same layout
-- step
((Triple*)&g)->third = b[1];
a[1] += g.z;
== struct that starts at a member
-- step
*(Triple*)(void*)&g.x = (Triple){0, 0, b[1]};
a[1] += g.z;
== array in a union with a struct
-- file
static union { Knobs knobs; double all[3]; } both;
-- step
both.all[2] = b[1];
a[1] += both.knobs.z;
== struct as an array
-- step
((double*)&g)[2] = b[1];
a[1] += g.z;
== index before an array
-- step
{ double* x = rows.v; x[-step] = b[1]; }
a[1] += rows.u[7];
== index from data
-- setup
int map[2] = {9, 9};
-- step
{ double* x = rows.u; x[map[step % 2]] = b[1]; }
a[1] += rows.v[1];
== array of one that ends a struct
-- setup
struct Row { int n; double x[1]; }* row = (struct Row*)calloc(1, 64);
double* tail = (double*)(row + 1);
-- step
row->x[row->n + 1] = b[1];
a[1] += *tail;
== string that runs into the next member
-- file
static struct { char head[4], tail[12]; } name;
-- step
sprintf((char*)&name + 1, "abc%d", step);
a[1] += name.tail[0];
== struct that lies over an array
-- step
((Knobs*)(c + 1))->z = b[1];
a[1] += c[3];
== large structs of the same layout
-- setup
struct Flow { double u[N], v[N]; }* flow = (struct Flow*)calloc(1, sizeof *flow);
struct Twin { double first[N], second[N]; };
void* opaque = flow;
-- step
((struct Twin*)opaque)->second[1] = b[1];
a[1] += flow->v[1];
== structs of pointers with the same layout
-- setup
struct Flow { double *u, *v; } flow = {b, c};
struct Twin { double *first, *second; };
void* opaque = &flow;
-- step
((struct Twin*)opaque)->second[1] += b[1];
a[1] += c[1];
== member of the next struct in an array
-- file
static struct Block { double* cells; double weight; } blocks[2];
-- step
memset(&blocks[0].weight, 0, sizeof(double) + sizeof *blocks);
a[1] += blocks[1].weight++;
== gather
-- step
MPI_Allgather(b + 1, 3, MPI_DOUBLE, &g.x, 3, MPI_DOUBLE, MPI_COMM_SELF);
a[1] += g.z;
== structs in a union
-- file
static union { Knobs knobs; Triple triple; } both;
-- step
both.triple.third = b[1];
a[1] += both.knobs.z;
== container_of
-- file
static struct Outer { double before; struct { Knobs knobs; } middle; } outer;
static void set(double* y, double value) {
  ((struct Outer*)((char*)y - offsetof(struct Outer, middle.knobs.y)))->before = value;
}
-- step
set(&outer.middle.knobs.y, b[1]);
a[1] += outer.before;
== callback that takes its first member for the whole
-- file
static struct Law { Knobs base; double stiffness; } law;
static void stiffen(struct Law* whole) { whole->stiffness += 1; }
-- step
((void (*)(Knobs*))stiffen)(&law.base);
a[1] += law.stiffness;
== pointers as an array
-- setup
struct { double *first, *second; } arrays = {b, c};
-- step
(&arrays.first)[step % 2][1] += 1;
a[1] += c[1];
== pointers that memcpy copies together
-- setup
struct { double *first, *second; } from = {b, c}, to = {0};
memcpy(&to.first, &from.first, sizeof to);
-- step
to.second[1] += 1;
a[1] += c[1];
== pointer at an offset in bytes
-- setup
struct Arrays { double *first, *second; }* arrays = (struct Arrays*)malloc(sizeof *arrays);
arrays->first = b, arrays->second = c;
-- step
(*(double**)((char*)arrays + offsetof(struct Arrays, second)))[1] += 1;
a[1] += c[1];
== atomic pointer
-- setup
_Atomic(double*) shared = c;
-- step
{ double* x = shared; x[1] += 1; }
a[1] += c[1];
== structs of the same name
-- file
static void* opaque;
static void set(double value) { struct Pair { double x, y; }* pair = opaque; pair->y = value; }
static double get(void) { struct Pair { double u, v; }* pair = opaque; return pair->v; }
-- setup
struct { double first, second; } original = {0};
opaque = &original;
-- step
set(b[1]);
a[1] += get();
== struct at an offset in numbers
-- setup
struct Flow { double u[N], v[N]; }* flows = (struct Flow*)calloc(2, sizeof *flows);
void* second = (double*)flows + 2 * N;
-- step
((struct Flow*)second)->u[1] = b[1];
a[1] += flows[1].u[1];
== structs that overlap
-- setup
double* slab = (double*)calloc(3 * N, sizeof(double));
struct Flow { double u[N], v[N]; } *now = (struct Flow*)slab, *next = (struct Flow*)(slab + N);
-- step
next->u[1] = b[1];
a[1] += now->v[1];
== pointer at an offset that a void pointer keeps
-- setup
struct Arrays { double *first, *second; }* arrays = (struct Arrays*)malloc(sizeof *arrays);
arrays->first = b, arrays->second = c;
void* slot = (char*)arrays + offsetof(struct Arrays, second);
-- step
(*(double**)slot)[1] += 1;
a[1] += c[1];
== pointer that is packed into bytes
-- setup
char packet[16];
double* unpacked = b;
memcpy(packet, &c, sizeof c), memcpy(&unpacked, packet, sizeof c);
-- step
unpacked[1] += 1;
a[1] += c[1];
== pointer that is copied as a number
-- setup
union { double* pointer; size_t bits; } from = {c}, to = {0};
to.bits = from.bits;
-- step
to.pointer[1] += 1;
a[1] += c[1];
== pointer that is copied byte by byte
-- setup
double* copy = b;
for (size_t i = 0; i < sizeof c; ++i) ((char*)&copy)[i] = ((char*)&c)[i];
-- step
copy[1] += 1;
a[1] += c[1];
== pointer that a message carries
-- setup
double* copy = NULL;
MPI_Allgather(&c, sizeof c, MPI_BYTE, &copy, sizeof c, MPI_BYTE, MPI_COMM_SELF);
-- step
copy[1] += 1;
a[1] += c[1];
== datatype from a difference of addresses
-- file
static double far;
-- setup
MPI_Datatype both;
MPI_Aint places[2] = {0, (char*)&far - (char*)&g.x};
MPI_Type_create_struct(2, (int[]){1, 1}, places, (MPI_Datatype[]){MPI_DOUBLE, MPI_DOUBLE}, &both);
MPI_Type_commit(&both);
-- step
MPI_Sendrecv(b + 1, 2, MPI_DOUBLE, 0, 0, &g.x, 1, both, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
a[1] += far;
== alias of a variable
-- file
double knob;
extern double other_name __attribute__((alias("knob")));
-- step
knob = b[1];
a[1] += other_name;
== row of a matrix that runs into the next member
-- file
static struct { double stress[2][2], heat; } cell;
-- step
memcpy(cell.stress[1], b + 1, 3 * sizeof(double));
a[1] += cell.heat;
== vector store
-- file
typedef double Lanes __attribute__((vector_size(16), aligned(8)));
-- step
*(Lanes*)&g.y = (Lanes){b[1], b[2]};
a[1] += g.z;
== complex number over two members
-- step
*(_Complex double*)&g.y += __builtin_complex(b[1], b[2]);
a[1] += g.z;
== length of a variable array
-- setup
int width = 1;
-- step
width += 1;
{ double(*grid)[width] = (void*)a; grid[1][0] += 1; }
== length of a variable array in a parameter
-- file
static int width = 1;
static void bump(double grid[][width]) { grid[1][0] += 1; }
-- step
width += 1;
bump((void*)a);
== length of a variable array in sizeof
-- setup
int width = 1;
-- step
width += 1;
a[1] += sizeof(double[2][width]);
== last member of the last struct in an array
-- file
static struct { Knobs knobs[2]; double after; } outer;
-- step
memset(&outer.knobs[1].z, 0, 2 * sizeof(double));
a[1] += outer.after++;
== result of a search
-- file
static struct { char head[4], tail[12]; } name = {"abc", "def"};
-- setup
char* found = memchr(name.head, 'e', sizeof name);
-- step
*found += 1;
a[1] += name.tail[1];
== members as rows of a variable array
-- file
static void bump(int n, double grid[][n]) { grid[1][1] += 1; }
-- step
bump(8, (void*)rows.u);
a[1] += rows.v[1];
== recursion past an array
-- file
static void bump(double* x, int n) { if (n > 0) *x += 1, bump(x + 1, n - 1); }
-- step
bump(rows.u, 12);
a[1] += rows.v[1];
"""
