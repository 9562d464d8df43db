import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Calls down into libc's qsort, which calls up into Java. It needs JDK 22. */
public final class Sorting {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final MethodHandle SORT = LINKER.downcallHandle(LINKER.defaultLookup().find("qsort").get(),
            FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));

    static int compare(MemorySegment left, MemorySegment right) {
        return Integer.compare(left.get(JAVA_INT, 0), right.get(JAVA_INT, 0));
    }

    public static void main(String[] args) throws Throwable {
        var element = ADDRESS.withTargetLayout(JAVA_INT);
        var shape = FunctionDescriptor.of(JAVA_INT, element, element);
        var compare = MethodHandles.lookup().findStatic(Sorting.class, "compare", shape.toMethodType());
        MemorySegment comparator = LINKER.upcallStub(compare, shape, Arena.global());
        MemorySegment numbers = Arena.global().allocate(JAVA_INT, 1000);
        for (int round = 0; ; round++) {
            for (int i = 0; i < 1000; i++) {
                numbers.setAtIndex(JAVA_INT, i, i * 613 % 1013);
            }
            SORT.invokeExact(numbers, 1000L, 4L, comparator);
            if (round == 100) {
                System.out.println("ready");
            }
        }
    }
}
