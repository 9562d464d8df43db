import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;

/** MallocLoop SIZE COUNT allocates and frees that many native blocks for each line that it reads. */
public class MallocLoop {
    static final MethodHandle allocate = ofUnsafe("allocateMemory");
    static final MethodHandle free = ofUnsafe("freeMemory");

    static MethodHandle ofUnsafe(String name) {
        try {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field instance = type.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            return MethodHandles.lookup().unreflect(type.getMethod(name, long.class)).bindTo(instance.get(null));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static void loop(long size, int count) throws Throwable {
        for (int i = 0; i < count; i++) {
            free.invokeExact((long) allocate.invokeExact(size));
        }
    }

    public static void main(String[] args) throws Throwable {
        long size = Long.parseLong(args[0]);
        loop(size, 200_000);
        System.out.println("ready");
        while (System.in.read() >= 0) {
            loop(size, Integer.parseInt(args[1]));
            System.out.println("done");
        }
    }
}
