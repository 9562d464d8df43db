import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongUnaryOperator;

/** Loads a class anew each time. The JVM compiles each copy by itself, and can unload it. */
final class Copier extends ClassLoader {
    static byte[] classBytes(String name) throws IOException {
        try (InputStream in = Copier.class.getResourceAsStream(name.concat(".class"))) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        }
    }

    static LongUnaryOperator newCopy(byte[] bytes) throws ReflectiveOperationException {
        Class<?> copy = new Copier().defineClass(null, bytes, 0, bytes.length);
        return (LongUnaryOperator) copy.getConstructor().newInstance();
    }
}
